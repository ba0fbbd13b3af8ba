"""What a screen about a common subject usually shows, for a request that does not say."""
