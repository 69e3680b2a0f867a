registry: example.com
unread: {kept: 1, removed: 2}
words: [no, No, NO, n, N, off, Off, OFF, yes, Yes, YES, y, Y, on, On, ON, False, "No"]
numbers: [0, 0.0, 00, 0x0, -0, 0e0, .0, 0644, 1.10, 1e3, 9007199254740993]
