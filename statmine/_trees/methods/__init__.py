"""What each kind of tree makes of a response, and how it reports a node."""
