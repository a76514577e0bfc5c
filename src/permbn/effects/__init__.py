"""What setting one column does to another."""
