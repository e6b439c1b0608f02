# Headers that only the command's reader of tables needs. They are apart from deps.yml, so that a
# new pin rebuilds nothing else.
channels: [conda-forge, nodefaults]
dependencies:
  - libboost-headers=1.91.0
