"""The Dyck trainer on any text, with the flags of TF-NNLM-TK."""
