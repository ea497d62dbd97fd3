/* A field's other buffer holds its previous level only if the last stage alone writes it. Any other is kept aside. */
past_next = kept(0, 0, 0);
kept_next = u(0, 0, 0);
