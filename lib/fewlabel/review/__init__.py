"""Looking at a result: scores, doubtful images, what to label next, and the pages."""
