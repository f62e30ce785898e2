#!/usr/bin/env python
from blindverse.cli import main

if __name__ == "__main__":
    main()
