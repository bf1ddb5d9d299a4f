# Writes restraints.pdb, once: the starting positions, with 1 kcal/mol/A^2 on the protein's heavy atoms.

proc contents {path} {
    set file [open $path]
    try {read $file} finally {close $file}
}

proc write_restraints {protein_atoms} {
    regexp {%FLAG ATOM_NAME\s+%FORMAT\S+ *\n([^%]*)} [contents system.prmtop] -> block
    set numbers [join [lrange [split [contents system.rst7] \n] 2 end]]
    set file [open restraints.part w]
    set atom 0
    foreach name [regexp -all -inline {[^\n]{4}} $block] {
        set k [expr {$atom < $protein_atoms && ![string match H* $name]}]
        set position [lrange $numbers [expr {3 * $atom}] [expr {3 * $atom + 2}]]
        puts $file [format "ATOM  %5d %4s UNK     1    %8.3f%8.3f%8.3f  1.00%6.2f" [incr atom] $name {*}$position $k]
    }
    close $file
    file rename restraints.part restraints.pdb
}

if {![file exists restraints.pdb]} {
    write_restraints 6410
}
