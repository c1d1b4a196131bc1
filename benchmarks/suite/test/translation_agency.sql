CREATE TABLE clients (
  client_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  sector TEXT NOT NULL,
  city TEXT NOT NULL,
  email TEXT
);
CREATE TABLE translators (
  translator_id INTEGER PRIMARY KEY,
  first_name TEXT NOT NULL,
  last_name TEXT NOT NULL,
  country TEXT NOT NULL,
  hourly_rate REAL NOT NULL,
  certified TEXT NOT NULL,
  phone TEXT
);
CREATE TABLE languages (
  language_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  script TEXT NOT NULL
);
CREATE TABLE projects (
  project_id INTEGER PRIMARY KEY,
  title TEXT NOT NULL,
  client_id INTEGER NOT NULL REFERENCES clients(client_id),
  translator_id INTEGER REFERENCES translators(translator_id),
  language_id INTEGER NOT NULL REFERENCES languages(language_id),
  word_count INTEGER NOT NULL,
  due_date TEXT NOT NULL,
  status TEXT NOT NULL
);
CREATE TABLE invoices (
  invoice_no TEXT PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects(project_id),
  issued_on TEXT NOT NULL,
  amount REAL NOT NULL,
  paid TEXT NOT NULL
);
INSERT INTO clients VALUES (1, 'Bluebird Pharma', 'Medical', 'Boston', 'bluebird@example.com');
INSERT INTO clients VALUES (2, 'Quill & Partners', 'Legal', 'London', 'quill@example.com');
INSERT INTO clients VALUES (3, 'Nimbus Software', 'Technology', 'Dublin', 'nimbus@example.com');
INSERT INTO clients VALUES (4, 'Wanderly Tours', 'Travel', 'Lisbon', 'wanderly@example.com');
INSERT INTO clients VALUES (5, 'Granite Bank', 'Finance', 'London', 'granite@example.com');
INSERT INTO clients VALUES (6, 'Pixelforge Games', 'Technology', 'Toronto', 'pixelforge@example.com');
INSERT INTO clients VALUES (7, 'Meridian Clinics', 'Medical', 'Dublin', NULL);
INSERT INTO clients VALUES (8, 'Harlow Chambers', 'Legal', 'Boston', 'harlow@example.com');
INSERT INTO clients VALUES (9, 'Skylark Air', 'Travel', 'London', 'skylark@example.com');
INSERT INTO clients VALUES (10, 'Copperleaf Capital', 'Finance', 'Toronto', 'copperleaf@example.com');
INSERT INTO translators VALUES (1, 'Ana', 'Exemplo', 'Portugal', 42.0, 'yes', '555-0141');
INSERT INTO translators VALUES (2, 'Jonas', 'Muster', 'Germany', 55.0, 'yes', '555-0142');
INSERT INTO translators VALUES (3, 'Yuki', 'Mihon', 'Japan', 60.0, 'no', '555-0143');
INSERT INTO translators VALUES (4, 'Claire', 'Untel', 'France', 48.0, 'yes', '555-0144');
INSERT INTO translators VALUES (5, 'Pablo', 'Fulano', 'Spain', 38.0, 'no', '555-0145');
INSERT INTO translators VALUES (6, 'Olga', 'Primerova', 'Germany', 45.0, 'yes', NULL);
INSERT INTO translators VALUES (7, 'Karim', 'Mithal', 'France', 52.0, 'yes', '555-0147');
INSERT INTO translators VALUES (8, 'Maria', 'Prova', 'Spain', 38.0, 'yes', '555-0148');
INSERT INTO translators VALUES (9, 'Maria', 'Testowa', 'Poland', 35.0, 'no', '555-0149');
INSERT INTO translators VALUES (10, 'Theo', 'Dummyson', 'Canada', 50.0, 'no', '555-0150');
INSERT INTO languages VALUES (1, 'Portuguese', 'Latin');
INSERT INTO languages VALUES (2, 'German', 'Latin');
INSERT INTO languages VALUES (3, 'Japanese', 'Kanji and kana');
INSERT INTO languages VALUES (4, 'French', 'Latin');
INSERT INTO languages VALUES (5, 'Spanish', 'Latin');
INSERT INTO languages VALUES (6, 'Russian', 'Cyrillic');
INSERT INTO languages VALUES (7, 'Arabic', 'Abjad');
INSERT INTO languages VALUES (8, 'Polish', 'Latin');
INSERT INTO languages VALUES (9, 'Ukrainian', 'Cyrillic');
INSERT INTO projects VALUES (1, 'Consent Form', 7, 4, 4, 2100, '2024-09-13', 'delivered');
INSERT INTO projects VALUES (2, 'Vaccine Label', 1, 9, 8, 9000, '2024-09-28', 'delivered');
INSERT INTO projects VALUES (3, 'Witness Statement', 2, 6, 6, 1900, '2024-09-29', 'delivered');
INSERT INTO projects VALUES (4, 'Court Ruling', 8, 1, 1, 4000, '2024-10-04', 'delivered');
INSERT INTO projects VALUES (5, 'Trial Protocol', 1, 3, 3, 13600, '2024-10-28', 'cancelled');
INSERT INTO projects VALUES (6, 'Safety Data Sheet', 1, 1, 1, 8500, '2024-10-30', 'delivered');
INSERT INTO projects VALUES (7, 'Inflight Magazine', 9, 4, 4, 8700, '2024-11-02', 'delivered');
INSERT INTO projects VALUES (8, 'Mortgage Terms', 5, 2, 2, 12600, '2024-11-02', 'delivered');
INSERT INTO projects VALUES (9, 'Annual Report', 5, 4, 4, 10000, '2024-11-17', 'delivered');
INSERT INTO projects VALUES (10, 'Controller Manual', 6, 6, 9, 4300, '2024-11-18', 'delivered');
INSERT INTO projects VALUES (11, 'Patent Filing', 1, 3, 3, 10900, '2024-11-20', 'delivered');
INSERT INTO projects VALUES (12, 'Admin Manual', 3, 9, 8, 700, '2024-11-23', 'delivered');
INSERT INTO projects VALUES (13, 'Investor Letter', 5, 1, 1, 5800, '2024-12-03', 'delivered');
INSERT INTO projects VALUES (14, 'Cabin Announcements', 9, 7, 7, 11400, '2024-12-10', 'cancelled');
INSERT INTO projects VALUES (15, 'Lease Agreement', 2, 1, 1, 8000, '2024-12-13', 'delivered');
INSERT INTO projects VALUES (16, 'Trailer Subtitles', 6, 6, 9, 2200, '2025-01-02', 'delivered');
INSERT INTO projects VALUES (17, 'Quest Dialogue', 6, 4, 4, 2400, '2025-01-22', 'delivered');
INSERT INTO projects VALUES (18, 'Dosage Leaflet', 1, 6, 9, 9200, '2025-02-14', 'delivered');
INSERT INTO projects VALUES (19, 'Baggage Rules', 9, 2, 2, 10900, '2025-02-14', 'delivered');
INSERT INTO projects VALUES (20, 'Power of Attorney', 8, 9, 8, 12600, '2025-02-24', 'delivered');
INSERT INTO projects VALUES (21, 'Discharge Summary', 7, 9, 8, 5300, '2025-03-20', 'delivered');
INSERT INTO projects VALUES (22, 'Release Notes', 3, 9, 8, 6600, '2025-03-21', 'delivered');
INSERT INTO projects VALUES (23, 'Employment Contract', 8, 2, 2, 1900, '2025-04-30', 'delivered');
INSERT INTO projects VALUES (24, 'Onboarding Emails', 3, 7, 7, 12100, '2025-05-03', 'delivered');
INSERT INTO projects VALUES (25, 'Lore Book', 6, 2, 2, 1700, '2025-05-26', 'delivered');
INSERT INTO projects VALUES (26, 'Audio Guide', 4, 4, 4, 4400, '2025-05-28', 'delivered');
INSERT INTO projects VALUES (27, 'Privacy Policy', 2, 4, 4, 2400, '2025-05-29', 'delivered');
INSERT INTO projects VALUES (28, 'Installer Strings', 3, 9, 8, 9800, '2025-07-19', 'in progress');
INSERT INTO projects VALUES (29, 'Cookie Banner', 3, 4, 4, 6500, '2025-07-23', 'in progress');
INSERT INTO projects VALUES (30, 'Fraud Notice', 5, 2, 2, 5600, '2025-07-24', 'in progress');
INSERT INTO projects VALUES (31, 'Ski Brochure', 4, 7, 7, 10600, '2025-07-26', 'in progress');
INSERT INTO projects VALUES (32, 'Merger Contract', 2, NULL, 6, 8900, '2025-07-30', 'quoted');
INSERT INTO projects VALUES (33, 'Summer Brochure', 4, 7, 7, 1300, '2025-08-14', 'in progress');
INSERT INTO projects VALUES (34, 'API Guide', 3, NULL, 5, 1200, '2025-08-22', 'quoted');
INSERT INTO invoices VALUES ('INV-501', 1, '2024-09-14', 294.0, 'yes');
INSERT INTO invoices VALUES ('INV-502', 2, '2024-10-03', 1125.0, 'yes');
INSERT INTO invoices VALUES ('INV-503', 3, '2024-09-30', 266.0, 'no');
INSERT INTO invoices VALUES ('INV-504', 4, '2024-10-07', 440.0, 'yes');
INSERT INTO invoices VALUES ('INV-505', 6, '2024-11-02', 1190.0, 'yes');
INSERT INTO invoices VALUES ('INV-506', 7, '2024-11-04', 1087.5, 'yes');
INSERT INTO invoices VALUES ('INV-507', 8, '2024-11-07', 1386.0, 'yes');
INSERT INTO invoices VALUES ('INV-508', 9, '2024-11-19', 1250.0, 'yes');
INSERT INTO invoices VALUES ('INV-509', 10, '2024-11-20', 473.0, 'yes');
INSERT INTO invoices VALUES ('INV-510', 11, '2024-11-26', 1199.0, 'no');
INSERT INTO invoices VALUES ('INV-511', 12, '2024-11-28', 87.5, 'yes');
INSERT INTO invoices VALUES ('INV-512', 13, '2024-12-07', 812.0, 'no');
INSERT INTO invoices VALUES ('INV-513', 15, '2024-12-19', 1000.0, 'no');
INSERT INTO invoices VALUES ('INV-514', 16, '2025-01-05', 242.0, 'yes');
INSERT INTO invoices VALUES ('INV-515', 17, '2025-01-27', 264.0, 'yes');
INSERT INTO invoices VALUES ('INV-516', 18, '2025-02-15', 1150.0, 'yes');
INSERT INTO invoices VALUES ('INV-517', 19, '2025-02-16', 1526.0, 'yes');
INSERT INTO invoices VALUES ('INV-518', 20, '2025-03-01', 1386.0, 'yes');
INSERT INTO invoices VALUES ('INV-519', 21, '2025-03-22', 742.0, 'yes');
INSERT INTO invoices VALUES ('INV-520', 22, '2025-03-23', 726.0, 'no');
INSERT INTO invoices VALUES ('INV-521', 23, '2025-05-05', 266.0, 'yes');
INSERT INTO invoices VALUES ('INV-522', 24, '2025-05-08', 1512.5, 'yes');
INSERT INTO invoices VALUES ('INV-523', 25, '2025-05-31', 187.0, 'no');
INSERT INTO invoices VALUES ('INV-524', 26, '2025-06-03', 484.0, 'yes');
INSERT INTO invoices VALUES ('INV-525', 27, '2025-06-04', 300.0, 'yes');
