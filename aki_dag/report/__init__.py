"""A kit for study reports: blocks, figures, the sections that studies share, and the page that holds them."""
