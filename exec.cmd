@rem `npm start` uses the shell's `exec`, so that signals reach the server. This stands in for it on Windows.
@%*
