"""The labs' tables and charts."""
