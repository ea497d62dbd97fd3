/* The forward field's last change, before the leapfrog overwrites its past. It holds what layers and sources added. */
change_next = u - u_prev;
