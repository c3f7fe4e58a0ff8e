"""Works out what differs in belief between two stores."""
