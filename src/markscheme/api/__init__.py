"""What the front ends call: the command line, the web app and Python all go through here."""
