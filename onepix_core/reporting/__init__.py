"""Every sentence, chart, slide and HTML report that is made from a result."""
