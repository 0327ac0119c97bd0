"""What goes on behind the pages: shared models and searches, and visitors taking turns."""
