CREATE TABLE branches (
  branch_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  address TEXT,
  phone TEXT
);
CREATE TABLE authors (
  author_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  country TEXT,
  birth_year INTEGER
);
CREATE TABLE books (
  book_id INTEGER PRIMARY KEY,
  title TEXT NOT NULL,
  author_id INTEGER NOT NULL REFERENCES authors(author_id),
  genre TEXT,
  pub_year INTEGER,
  pages INTEGER,
  copies INTEGER
);
CREATE TABLE members (
  member_id INTEGER PRIMARY KEY,
  first_name TEXT NOT NULL,
  last_name TEXT NOT NULL,
  email TEXT,
  membership_type TEXT,
  joined_on DATE,
  branch_id INTEGER NOT NULL REFERENCES branches(branch_id)
);
CREATE TABLE loans (
  loan_id INTEGER PRIMARY KEY,
  book_id INTEGER NOT NULL REFERENCES books(book_id),
  member_id INTEGER NOT NULL REFERENCES members(member_id),
  loan_date DATE NOT NULL,
  due_date DATE NOT NULL,
  returned_on DATE,
  fine REAL
);

INSERT INTO branches VALUES
  (1, 'Central', '1 Sample Square', '555-0101'),
  (2, 'Eastfield', '22 Mock Lane', '555-0102'),
  (3, 'Hilltop', '8 Example Road', '555-0103'),
  (4, 'Riverbank', '40 Demo Street', '555-0104'),
  (5, 'Old Town', '3 Test Row', '555-0105'),
  (6, 'Westgate', '17 Dummy Drive', NULL),
  (7, 'Parkside', '95 Placeholder Way', '555-0107'),
  (8, 'Southmoor', '6 Specimen Close', '555-0108');

INSERT INTO authors VALUES
  (1, 'Marian Quillfeather', 'Ireland', 1958),
  (2, 'Tobias Inkwell', 'Canada', 1971),
  (3, 'Nadia Foliot', 'France', 1980),
  (4, 'Osei Pagewright', 'Ghana', 1965),
  (5, 'Lucy Marginson', 'Canada', 1989),
  (6, 'Henrik Serif', 'Norway', 1944),
  (7, 'Amara Vellum', 'India', 1976),
  (8, 'Jack Prologue', 'Ireland', NULL),
  (9, 'Rin Colophon', 'Japan', 1992);

INSERT INTO books VALUES
  (1, 'The Salt Road', 1, 'Historical', 1998, 412, 3),
  (2, 'Winter at Dunmore', 1, 'Historical', 2004, 368, 2),
  (3, 'A Quiet Harbour', 1, 'Romance', 2015, 290, 1),
  (4, 'Murder on the Ferry', 2, 'Mystery', 2010, 304, 4),
  (5, 'The Ninth Key', 2, 'Mystery', 2014, 336, 2),
  (6, 'Cold Ledger', 2, 'Mystery', 2021, 352, 3),
  (7, 'The Last Alibi', 2, 'Mystery', 2024, 320, 2),
  (8, 'Paper Moons', 3, 'Romance', 2018, 256, 2),
  (9, 'Letters from Lyon', 3, 'Romance', 2022, 274, 1),
  (10, 'River of Drums', 4, 'Historical', 2001, 520, 2),
  (11, 'The Cocoa Years', 4, 'Biography', 2012, 448, 1),
  (12, 'Otter Goes to School', 5, 'Children', 2019, 32, 5),
  (13, 'Otter and the Storm', 5, 'Children', 2021, 32, 4),
  (14, 'The Button Thief', 5, 'Children', 2023, 96, 3),
  (15, 'Northern Orbit', 6, 'Science Fiction', 1982, 388, 1),
  (16, 'Ice Engine', 6, 'Science Fiction', 1987, 610, 2),
  (17, 'Signal Lost', 6, 'Science Fiction', 1995, 275, 1),
  (18, 'Monsoon Kitchen', 7, 'Cookery', 2016, 224, 2),
  (19, 'The Spice Garden', 7, 'Cookery', 2020, 198, 2),
  (20, 'Glass Tigers', 7, 'Mystery', 2023, 344, 3),
  (21, 'Tin Soldiers of Mars', 8, 'Science Fiction', 2009, 402, 1),
  (22, 'My Father the Fiddler', 8, 'Biography', 2017, NULL, 1);

INSERT INTO members VALUES
  (1, 'Anna', 'Testley', 'anna.testley@example.com', 'Adult', '2019-04-02', 1),
  (2, 'Bilal', 'Mockton', 'bilal.mockton@example.com', 'Student', '2023-09-18', 2),
  (3, 'Cora', 'Sampson', 'cora.sampson@example.com', 'Senior', '2015-01-20', 1),
  (4, 'Dylan', 'Fakewell', NULL, 'Child', '2024-06-08', 3),
  (5, 'Esme', 'Dummigan', 'esme.dummigan@example.com', 'Adult', '2021-11-30', 4),
  (6, 'Felix', 'Demott', 'felix.demott@example.com', 'Student', '2024-10-01', 1),
  (7, 'Greta', 'Stubley', NULL, 'Senior', '2017-07-14', 5),
  (8, 'Hassan', 'Proxton', 'hassan.proxton@example.com', 'Adult', '2022-03-09', 2),
  (9, 'Ivy', 'Testley', NULL, 'Child', '2025-02-15', 1),
  (10, 'Jon', 'Notman', 'jon.notman@example.com', 'Adult', '2020-08-25', 6),
  (11, 'Kira', 'Figmore', 'kira.figmore@example.com', 'Student', '2025-05-12', 7),
  (12, 'Leo', 'Draftson', 'leo.draftson@example.com', 'Adult', '2018-12-03', 3),
  (13, 'Mabel', 'Loremby', 'mabel.loremby@example.com', 'Senior', '2016-05-27', 4),
  (14, 'Jon', 'Ipsworth', 'jon.ipsworth@example.com', 'Adult', '2025-01-08', 2);

INSERT INTO loans VALUES
  (501, 10, 3, '2024-10-04', '2024-10-25', '2024-10-22', 0.0),
  (502, 9, 1, '2024-11-01', '2024-11-22', '2024-11-22', 0.0),
  (503, 4, 3, '2024-11-02', '2024-11-23', '2024-11-20', 0.0),
  (504, 8, 1, '2024-11-15', '2024-12-06', '2024-12-03', 0.0),
  (505, 21, 1, '2024-11-29', '2024-12-20', '2024-12-19', 0.0),
  (506, 7, 1, '2024-12-07', '2024-12-28', '2024-12-27', 0.0),
  (507, 18, 5, '2024-12-19', '2025-01-09', '2025-01-08', 0.0),
  (508, 18, 3, '2024-12-23', '2025-01-13', '2025-01-17', 1.0),
  (509, 1, 3, '2024-12-23', '2025-01-13', '2025-01-10', 0.0),
  (510, 9, 1, '2024-12-28', '2025-01-18', '2025-01-18', 0.0),
  (511, 20, 1, '2025-01-02', '2025-01-23', '2025-01-23', 0.0),
  (512, 10, 7, '2025-01-03', '2025-01-24', '2025-02-07', 3.5),
  (513, 16, 1, '2025-01-05', '2025-01-26', '2025-01-11', 0.0),
  (514, 21, 3, '2025-01-15', '2025-02-05', '2025-01-29', 0.0),
  (515, 6, 2, '2025-01-20', '2025-02-10', '2025-02-14', 1.0),
  (516, 19, 7, '2025-01-28', '2025-02-18', '2025-02-17', 0.0),
  (517, 13, 4, '2025-01-30', '2025-02-20', '2025-02-08', 0.0),
  (518, 7, 7, '2025-02-03', '2025-02-24', '2025-02-09', 0.0),
  (519, 2, 8, '2025-02-04', '2025-02-25', '2025-02-18', 0.0),
  (520, 19, 6, '2025-02-06', '2025-02-27', '2025-03-13', 3.5),
  (521, 4, 7, '2025-02-11', '2025-03-04', '2025-03-03', 0.0),
  (522, 14, 4, '2025-02-11', '2025-03-04', '2025-03-12', 2.0),
  (523, 7, 1, '2025-02-13', '2025-03-06', '2025-03-05', 0.0),
  (524, 4, 5, '2025-02-13', '2025-03-06', '2025-02-22', 0.0),
  (525, 7, 2, '2025-02-17', '2025-03-10', '2025-03-14', 1.0),
  (526, 1, 3, '2025-02-17', '2025-03-10', '2025-02-26', 0.0),
  (527, 10, 14, '2025-02-21', '2025-03-14', '2025-02-27', 0.0),
  (528, 21, 3, '2025-02-23', '2025-03-16', '2025-03-15', 0.0),
  (529, 13, 4, '2025-02-24', '2025-03-17', '2025-03-17', 0.0),
  (530, 1, 2, '2025-02-26', '2025-03-19', NULL, 0),
  (531, 8, 12, '2025-02-26', '2025-03-19', '2025-03-12', 0.0),
  (532, 20, 2, '2025-03-06', '2025-03-27', '2025-03-18', 0.0),
  (533, 4, 8, '2025-03-06', '2025-03-27', '2025-03-18', 0.0),
  (534, 9, 8, '2025-03-14', '2025-04-04', '2025-03-26', 0.0),
  (535, 15, 1, '2025-03-17', '2025-04-07', '2025-04-04', 0.0),
  (536, 16, 2, '2025-03-23', '2025-04-13', '2025-04-27', 3.5),
  (537, 19, 3, '2025-04-07', '2025-04-28', NULL, 0),
  (538, 8, 12, '2025-04-09', '2025-04-30', '2025-05-04', 1.0),
  (539, 13, 4, '2025-04-11', '2025-05-02', '2025-05-06', 1.0),
  (540, 4, 8, '2025-04-16', '2025-05-07', '2025-04-25', 0.0),
  (541, 20, 8, '2025-04-25', '2025-05-16', '2025-05-07', 0.0),
  (542, 8, 12, '2025-05-02', '2025-05-23', '2025-05-14', 0.0),
  (543, 18, 1, '2025-05-20', '2025-06-10', '2025-06-07', 0.0),
  (544, 14, 9, '2025-05-21', '2025-06-11', NULL, 0),
  (545, 2, 7, '2025-05-28', '2025-06-18', '2025-06-17', 0.0),
  (546, 7, 1, '2025-06-09', '2025-06-30', NULL, 0),
  (547, 6, 14, '2025-06-09', '2025-06-30', NULL, 0),
  (548, 14, 4, '2025-06-11', '2025-07-02', NULL, 0);
