"""The threads that write to the store and read it for a running process, so calls need not."""
