"""The published methods of Winkler and Thibaudeau, and of Denman and Fortier-Shultz."""
