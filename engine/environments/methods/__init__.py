"""The methods of Arjovsky and others, each behind the interface in method.py."""
