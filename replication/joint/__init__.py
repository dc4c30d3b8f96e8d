"""What draws on both tasks: probes of a network, and the question that joins the papers."""
