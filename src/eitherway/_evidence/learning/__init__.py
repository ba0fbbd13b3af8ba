"""A classifier fitted to the model's logged answers. All but `examples` need the extra `learn`."""
