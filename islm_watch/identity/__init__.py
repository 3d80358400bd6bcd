"""What makes a record the same record, from check to check and across repairs."""
