"""Typed values: numbers, prices, dates and availability, as pages write them."""
