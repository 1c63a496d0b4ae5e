"""What `import forgetlab` offers."""
