package jsontree

// IsSealed reports whether the value can never change, so that what has been found out about it stays true.
func (n *Node) IsSealed() bool { return n != nil && n.flags&sealed != 0 }
