"""Where rows are kept: files in DuckDB, or a database behind a SQLAlchemy URL."""
