"""Comity behind the interfaces of other libraries. Import the module that you need."""
