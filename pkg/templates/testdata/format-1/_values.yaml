registry: example.com
