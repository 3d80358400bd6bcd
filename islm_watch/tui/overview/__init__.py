"""The first screen: all watches."""
