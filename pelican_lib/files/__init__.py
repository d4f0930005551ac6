"""Read users' files as people save them: text, CSV, TSV, JSON Lines, Excel and Parquet."""
