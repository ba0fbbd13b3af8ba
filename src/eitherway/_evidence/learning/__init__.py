"""A classifier fitted to the model's logged answers. Only `examples` works without the extra."""
