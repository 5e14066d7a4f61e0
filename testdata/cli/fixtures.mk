$(call fixture,cli/shop.c,gcc-O2-nopie,,-fcf-protection=none)
