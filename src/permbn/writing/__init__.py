"""Text and files, written safely."""
