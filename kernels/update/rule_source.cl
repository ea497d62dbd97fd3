u_next += amount;
