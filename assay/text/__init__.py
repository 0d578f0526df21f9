"""Pure functions on English text. They know grammar and the idiom of research writing, and no field."""
