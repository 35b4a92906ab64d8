//! Internal to hexzero: Gumbel tree search.
