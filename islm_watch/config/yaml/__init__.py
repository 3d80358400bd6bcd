"""YAML as text: decoding a file, parsing it into nodes, and changing a part of it."""
