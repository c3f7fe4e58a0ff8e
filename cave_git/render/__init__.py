"""What is made for readers: reviews, reports, pages and clients."""
