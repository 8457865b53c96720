"""How text becomes passages and terms. Stores hold the result, so a change here needs a migration."""
