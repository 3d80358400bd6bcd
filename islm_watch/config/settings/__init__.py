"""The settings: what each is called, how it is read, and how they make up a watch."""
