<DescriptorRecordSet>
<DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>Gout</String></DescriptorName><TreeNumberList><TreeNumber>C05</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D2</DescriptorUI><DescriptorName><String>Aspirin</String></DescriptorName><TreeNumberList><TreeNumber>D02</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D3</DescriptorUI><DescriptorName><String>Bacillus</String></DescriptorName><TreeNumberList><TreeNumber>B03</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D4</DescriptorUI><DescriptorName><String>Drug Therapy</String></DescriptorName><TreeNumberList><TreeNumber>E02</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D5</DescriptorUI><DescriptorName><String>Antibodies, Monoclonal</String></DescriptorName><TreeNumberList><TreeNumber>D12.776.124.486.485.114.224</TreeNumber></TreeNumberList></DescriptorRecord>
</DescriptorRecordSet>
