packages:
  - .
  - packages/*
  - apps/*
updateNotifier: false
confirmModulesPurge: false
loglevel: info
