"""What a reader sees: in notebooks, on the site and in an export."""
