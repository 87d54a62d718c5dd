<articles><article><front><article-meta><article-id pub-id-type="pmcid">7</article-id><title-group><article-title>Toes</article-title></title-group></article-meta></front>
<body><p>IL-6<sup><xref ref-type="bibr">5</xref>,<xref ref-type="bibr">6</xref></sup> and vitamin B<xref ref-type="bibr">12</xref> in gout.</p></body></article>
<article><front><article-meta><article-id pub-id-type="pmcid">8</article-id></article-meta></front><body><p>Mumps &amp; more.</p></body></article></articles>
