"""SQL, migrations, the two engines and their indexes. Nothing outside knows which engine runs."""
