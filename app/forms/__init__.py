"""Forms made from the fields of pydantic models."""
