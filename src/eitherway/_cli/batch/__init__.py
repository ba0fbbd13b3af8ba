"""What the commands need to read rows, take a decision over them, and write the results."""
