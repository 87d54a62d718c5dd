<collection><document><id>7</id><passage><infon key="type">front</infon><infon key="article-id_pmc">7</infon><text>Gout</text></passage>
<passage><infon key="section_type">REF</infon><text>Asthma</text></passage></document></collection>
