/* A field's other buffer holds its previous level only if the last stage alone writes it. Any other is kept aside. */
past_next = kept;
kept_next = u;
