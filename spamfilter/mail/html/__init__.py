"""HTML as a browser shows it. `page.Page` is the way in."""
