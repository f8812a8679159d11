"""One reader for each kind of file. Each gives a `RawTable`, and decides no column's kind."""
